#!/usr/bin/python3
"""Starts Moorage on a gateway, fetching it first if need be. `install DIGEST` makes another the next to start."""
import hashlib, http.client, json, os, shutil, socket, ssl, subprocess, sys, tempfile

IDENTITY = "/etc/moorage/gateway.json"
PROGRAMS = "/var/lib/moorage/programs"
CURRENT = PROGRAMS + "/current"


def command(root):
    loader = [root + "/usr/lib/loader", "--library-path", root + "/usr/lib"]
    return (loader if os.path.exists(loader[0]) else []) + [root + "/usr/bin/moorage"]


def download(archive):
    """Returns the digest of what it wrote, which is the one that the management plane states."""
    with open(IDENTITY) as file:
        identity = json.load(file)
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trust.load_verify_locations(cadata=identity["ca"])
    plane = http.client.HTTPConnection(identity["endpoint"])
    plane.sock = trust.wrap_socket(socket.create_connection((plane.host, plane.port), 10), server_hostname="gateways.moorage.internal")
    plane.sock.settimeout(120)
    plane.request("GET", "/v1/program", headers={"Authorization": "Bearer " + identity["token"]})
    response = plane.getresponse()
    if response.status != 200:
        raise OSError(f"{identity['endpoint']} answers {response.status}: {response.read(200).decode().strip()}")
    digest = hashlib.sha256()
    while chunk := response.read(1 << 20):
        digest.update(chunk)
        archive.write(chunk)
    archive.flush()
    if digest.hexdigest() != response.getheader("Moorage-Sha256"):
        raise OSError("the program does not have the digest that came with it")
    return digest.hexdigest()


def install(wanted=None):
    os.makedirs(PROGRAMS, exist_ok=True)
    for entry in os.scandir(PROGRAMS):
        if entry.is_dir(follow_symlinks=False) and entry.path != os.path.realpath(CURRENT):
            shutil.rmtree(entry.path)
    with tempfile.TemporaryFile(dir=PROGRAMS) as archive:
        digest = download(archive)
        if wanted not in (None, digest):
            raise OSError(f"the management plane serves {digest}, not {wanted}")
        root = f"{PROGRAMS}/{digest}"
        if root == os.path.realpath(CURRENT):
            return
        os.mkdir(root)
        archive.seek(0)
        subprocess.run(["tar", "-xf", "-", "-C", root], stdin=archive, check=True)
    # A program that cannot start here never replaces one that can.
    subprocess.run(command(root) + ["gateway", "--help"], stdout=subprocess.DEVNULL, check=True)
    subprocess.run(["find", root, "!", "-type", "l", "-exec", "sync", "{}", "+"], check=True)
    os.symlink(digest, root + "/next")
    os.replace(root + "/next", CURRENT)


try:
    if sys.argv[1:2] == ["install"]:
        sys.exit(install(sys.argv[2]))
    if not os.path.exists(CURRENT):
        install()
except (OSError, http.client.HTTPException, subprocess.CalledProcessError) as error:
    sys.exit(f"cannot install Moorage: {error}")
root = os.path.realpath(CURRENT)
args = command(root) + ["gateway", "--identity", IDENTITY, "--program", os.path.basename(root), "--installer", sys.argv[0]]
os.execve(args[0], args, {**os.environ, "GODEBUG": "netdns=go"})
