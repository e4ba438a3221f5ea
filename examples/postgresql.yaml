# PostgreSQL in a VM of its own, on the tenant's first network. It needs a ProxmoxImage with the tag debian, such as
# Debian's generic cloud image, and a way to Debian's packages. Add your key before you apply it. Then log in, and run
# `sudo -u postgres createuser -P NAME`.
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
        # On kept disks, the files have the number that the user postgres had in the earlier instance.
        chown -R postgres: /etc/postgresql /var/lib/postgresql
        version=$(ls /usr/lib/postgresql)
        rules=/etc/postgresql/$version/main/pg_hba.conf
        rule='host all all samenet scram-sha-256'
        grep -qxF "$rule" "$rules" || echo "$rule" >>"$rules"
        pg_conftool "$version" main set listen_addresses '*'
        # At boot, Debian looks for databases to start before the disk with the settings is mounted.
        systemctl enable "postgresql@$version-main"
        systemctl restart "postgresql@$version-main"
