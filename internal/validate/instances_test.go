package validate_test

func instance(spec string) string {
	return ours + "kind: ProxmoxInstance\n" + named + "spec: {" + spec + "}\n"
}

const (
	asVM        = "runtime: vm, image: {name: debian}"
	asContainer = "runtime: lxc, image: {archive: 'local:vztmpl/debian-13-standard_13.1-2_amd64.tar.zst'}"
	sshKey      = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA== ops@example.com"
	badPath     = `spec.disks\[0\].mountPath: .*`
)

func mountedAt(path string) string {
	return instance(asContainer + `, disks: [{name: data, sizeGiB: 1, mountPath: "` + path + `"}]`)
}

var instanceCases = []testCase{
	{"VM instance", instance(asVM + ", userData: '#cloud-config', sshKeys: ['" + sshKey + "'], networks: [{name: lan}, {vpc: a, subnet: b}]"), ""},
	{"key as read from a file", instance(asContainer + `, sshKeys: ["` + sshKey + `\n"]`), ""},
	{"key with a second line", instance(asContainer + `, sshKeys: ["` + sshKey + `\nssh-rsa AAAA"]`), `spec.sshKeys\[0\]: .*`},
	{"key with options", instance(asContainer + `, sshKeys: ['restrict ` + sshKey + `']`), `spec.sshKeys\[0\]: .*`},
	{"archive for a VM", instance("runtime: vm, image: {archive: 'local:vztmpl/a.tar'}"), `spec.image.archive: an archive is for runtime lxc.*`},
	{"disk image for a container", instance("runtime: lxc, image: {name: debian}"), `spec.image: runtime lxc needs an archive.*`},
	{"two images", instance("runtime: vm, image: {name: debian, vmid: 9000}"), `spec.image: set exactly one.*`},
	{"backup as an archive", instance("runtime: lxc, image: {archive: 'local:backup/vzdump-lxc-100.tar'}"), `spec.image.archive: .*`},
	{"archive in another folder", instance("runtime: lxc, image: {archive: 'local:vztmpl/../a.tar'}"), `spec.image.archive: .*`},
	{"user data for a container", instance(asContainer + ", userData: x"), `spec.userData: Proxmox gives a container no user data.*`},
	{"key for a cloned container", instance("runtime: lxc, image: {vmid: 9000}, sshKeys: ['" + sshKey + "']"), `spec.sshKeys: Proxmox adds no key.*`},
	{"mount path", mountedAt("/var/lib/postgresql"), ""},
	{"mount path with a property", mountedAt("/data,ro=1"), badPath},
	{"mount path that climbs", mountedAt("/data/../etc"), badPath},
	{"mount path with a space", mountedAt("/my data"), badPath},
	{"root as a mount path", mountedAt("/"), badPath},
	{"one path twice", instance(asVM + ", disks: [" + series(2, "{name: d#, sizeGiB: 1, mountPath: /data}") + "]"), `spec.disks: each disk needs a mountPath of its own`},
	{"subnet without its VPC", instance(asVM + ", networks: [{name: lan, subnet: b}]"), `spec.networks\[0\]: set either name, or vpc and subnet`},
}
