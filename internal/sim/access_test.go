package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAGroupConfinesAnOperator(t *testing.T) {
	s := startSite(t, Options{})
	s.must("POST /access/groups", "groupid=ours", "comment=ours")
	s.must("POST /access/groups", "groupid=theirs")
	s.must("POST /access/users", "userid=foreign@pve", "groups=theirs")
	operator := s.as("operator@pve", "/access/groups/ours=PVEUserAdmin", "/access/realm/pve=PVEUserAdmin")

	operator.expect("403 Permission check failed (/access/groups, User.Modify)", "POST /access/users", "userid=a@pve")
	operator.expect("403 Permission check failed (/access/groups/theirs, User.Modify)", "POST /access/users", "userid=a@pve", "groups=ours,theirs")
	operator.expect("403 Permission check failed (/access/realm/pam, Realm.AllocateUser)", "POST /access/users", "userid=a@pam", "groups=ours")
	operator.expect("403 Permission check failed (/access/groups, Group.Allocate)", "POST /access/groups", "groupid=more")
	operator.expect("200 OK", "POST /access/users", "userid=a@pve", "groups=ours", "comment=stamp")
	operator.expect("200 OK", "POST /access/users/a@pve/token/first", "comment=one")

	for _, endpoint := range []string{
		"GET /access/users/foreign@pve", "DELETE /access/users/foreign@pve", "POST /access/users/admin@pve/token/stolen",
		"POST /access/users/operator@pve/token/own",
	} {
		operator.expect("403 Permission check failed", endpoint)
	}
	operator.expect("403 Permission check failed", "PUT /access/users/foreign@pve", "groups=ours")
	assert.JSONEq(t, `[{"groupid":"ours","comment":"ours","users":"a@pve"}]`, string(operator.expect("200 OK", "GET /access/groups")))
	assert.JSONEq(t, `[{"userid":"a@pve","realm-type":"pve","enable":1,"expire":0,"comment":"stamp","groups":"ours",
		"tokens":[{"tokenid":"first","privsep":1,"expire":0,"comment":"one"}]}]`, string(operator.expect("200 OK", "GET /access/users", "full=1")))
	operator.expect("200 OK", "DELETE /access/users/a@pve")
}

func TestDeletingTakesTheACLsAlong(t *testing.T) {
	s := startSite(t, Options{})
	s.as("kept@pve")
	before := s.Snapshot()
	s.must("POST /access/groups", "groupid=g")
	s.must("PUT /access/users/kept@pve", "groups=g")
	s.must("POST /access/roles", "roleid=Mine", "privs=VM.Audit")
	s.must("PUT /access/roles/Mine", "privs=Pool.Audit", "append=1")
	s.must("POST /pools", "poolid=p")
	s.must("POST /storage", "storage=files", "type=dir", "path=/srv/files")
	s.must("POST /access/users/kept@pve/token/spare")
	gone := s.as("gone@pve", "/=PVEAuditor")
	s.must("PUT /access/acl", "path=/vms", "roles=PVEAuditor", "tokens=kept@pve!spare,gone@pve!test")
	for path, role := range map[string]string{"/nodes": "Mine", "/pool/p": "PVEAuditor", "/storage/files": "PVEAuditor"} {
		s.must("PUT /access/acl", "path="+path, "roles="+role, "users=kept@pve")
	}
	assert.Equal(t, map[string][]string{"Mine": {"Pool.Audit", "VM.Audit"}}, s.Snapshot().Roles)
	assert.Len(t, s.Snapshot().ACLs, len(before.ACLs)+6)

	for _, path := range []string{
		"/access/groups/g", "/access/roles/Mine", "/pools/p", "/storage/files", "/access/users/kept@pve/token/spare", "/access/users/gone@pve",
	} {
		s.must("DELETE " + path)
	}
	assert.Equal(t, before, s.Snapshot())
	gone.expect("401 Authentication failed!", "GET /version")
}

func TestWhereAnACLReaches(t *testing.T) {
	s := startSite(t, Options{})
	s.must("POST /pools", "poolid=p")
	s.must("POST /nodes/pve1/qemu", "vmid=100", "pool=p")
	s.must("POST /nodes/pve1/qemu", "vmid=101")
	s.must("PUT /pools", "poolid=p", "vms=101")
	user := s.as("user@pve", "/pool/p=PVEAuditor", "/vms/100=NoAccess", "/sdn/zones/localnetwork/vmbr0=PVESDNUser")
	s.must("PUT /access/acl", "path=/storage", "roles=PVEDatastoreAdmin", "users=user@pve", "propagate=0")

	assert.Equal(t, []string{"101"}, column(t, user.expect("200 OK", "GET /cluster/resources", "type=vm"), "vmid"))
	user.expect("200 OK", "POST /storage", "storage=files", "type=dir", "path=/srv/files")
	user.expect("403 Permission check failed (/storage/files, Datastore.Allocate)", "GET /storage/files")
	user.expect("403 Permission check failed (/nodes/pve1, Sys.Audit)", "GET /nodes/pve1/dns")
	bridges := user.expect("200 OK", "GET /nodes/pve2/network", "type=any_bridge")
	assert.Equal(t, []string{"192.0.2.12/24"}, column(t, bridges, "cidr"))
	assert.Equal(t, []string{"192.0.2.1"}, column(t, bridges, "gateway"))
	assert.JSONEq(t, `{"dns1":"192.0.2.53"}`, string(s.must("GET /nodes/pve1/dns")))

	s.must("PUT /access/users/user@pve", "enable=0")
	user.expect("401 Authentication failed!", "GET /version")
}
