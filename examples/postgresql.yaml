# PostgreSQL in a VM of its own, on the tenant's first network. It needs a ProxmoxImage with the tag debian, such as
# Debian's generic cloud image, and a way to Debian's packages. Add your key, log in, and run `sudo -u postgres createuser -P`.
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxInstance
metadata:
  name: db
spec:
  runtime: vm
  image: {tags: [debian]}
  cores: 2
  memoryMiB: 4096
  disks:
    # Debian keeps a database's settings apart from its data, and a later instance needs both.
    - {name: data, sizeGiB: 50, mountPath: /var/lib/postgresql, keep: true}
    - {name: settings, sizeGiB: 1, mountPath: /etc/postgresql, keep: true}
  ports:
    - {name: postgresql, port: 5432}
  sshKeys: []
  userData: |
    #cloud-config
    package_update: true
    packages: [postgresql]
    runcmd:
      - |
        rule='host all all samenet scram-sha-256'
        for file in /etc/postgresql/*/main/pg_hba.conf; do grep -qxF "$rule" "$file" || echo "$rule" >>"$file"; done
        pg_conftool set listen_addresses '*'
        systemctl restart postgresql
