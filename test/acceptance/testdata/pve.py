#!/usr/bin/python3
"""Stands in for the programs of a Proxmox host that the Ansible role runs. Any other use is an error.

The cluster's state is in ./cluster.json of the directory above this file's, and every change is logged to ./changes.
"""
import fcntl
import json
import os
import socket
import sys

home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
host, network = socket.gethostname(), f"/nodes/{socket.gethostname()}/network"
command = [os.path.basename(sys.argv[0])] + [word for word in sys.argv[1:] if not word.startswith("--") and word != "json"]
flags = dict(word[2:].split("=", 1) for word in sys.argv[1:] if word.startswith("--") and "=" in word)

with open(home + "/cluster.json", "r+") as file:
    fcntl.flock(file, fcntl.LOCK_EX)
    state = json.load(file)
    interfaces, answer, reads = state["interfaces"][host], None, command[0] == "dpkg-query" or command[1] == "get"
    match command:
        case ["dpkg-query", "proxmox-ve"]:
            sys.exit(1) if not state["installed"] else print("installed", end="")
        case ["pvesh", "get", "/cluster/resources", "vm"]:
            answer = []
        case ["pvesh", "get", "/cluster/status"]:
            answer = [{"type": "node", "name": host}] + [{"type": "cluster", "name": state.get("name")}] * (host in state["members"])
        case ["pvesh", "get", "/storage"]:
            answer = [{"storage": name} for name in state["storages"]]
        case ["pvesh", "get", "/access/users"]:
            answer = [{"userid": name} for name in open(home + "/users").read().split()]
        case ["pvesh", "get", path] if path == network:
            answer = [{"iface": name} | settings for name, settings in interfaces.items()]
        case ["pvesh", "create", path] if path == network:
            interfaces[flags["iface"]] = flags
        case ["pvesh", "set", path] if path == network:
            pass
        case ["pvesh", "set", path] if os.path.dirname(path) == network:
            interfaces[os.path.basename(path)] |= flags
        case ["pvecm", "create", name] if not state["members"]:
            state["name"], state["members"] = name, [host]
        case ["pvecm", "add", first] if state["members"] and first in open("/root/.ssh/known_hosts").read():
            state["members"].append(host)
        case ["pvesm", "add", _, name] if name not in state["storages"]:
            state["storages"].append(name)
        case ["pveum", "user", "token", "add", "root@pam", _]:
            answer = {"value": os.environ["PROXMOX_SECRET"]}
        case ["pveum", "user", "token", "remove", "root@pam", _]:
            pass
        case _:
            sys.exit(f"not modelled: {sys.argv}")
    if answer is not None:
        print(json.dumps(answer))
    if not reads:
        print(host, command[0], *(word for word in sys.argv[1:] if not word.startswith("--expire")), file=open(home + "/changes", "a"))
    file.seek(0)
    file.truncate()
    json.dump(state, file)
