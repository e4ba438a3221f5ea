package sim

import (
	"cmp"
	"maps"
	"strings"
)

// requireContainerChanges checks the right to turn old into changes, where a deleted key has an empty value.
func (c *call) requireContainerChanges(old, changes values, unprivileged bool) error {
	for _, key := range sortedKeys(changes) {
		var err error
		if privileges := containerOptions[key].privileges; len(privileges) > 0 {
			err = c.requireOnGuest(privileges...)
		}
		if err = cmp.Or(err, c.requireContainerValue(key, old[key], changes[key], unprivileged)); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) requireContainerValue(key, old, value string, unprivileged bool) error {
	switch family(key) {
	case "tags":
		return c.require(vmPath(c.vmid()), "VM.Config.Options")
	case "dev":
		return forbidden("configuring device passthrough is only allowed for root@pam")
	case "net":
		return cmp.Or(c.requireBridges(values{key: old}), c.requireBridges(values{key: value}))
	case "features":
		return c.requireFeatures(featureFormat.parse(old), featureFormat.parse(value), unprivileged)
	case "rootfs", "mp":
		if value != "" {
			return c.requireMount(parseDrive(key, value))
		}
	}
	return nil
}

func (c *call) requireFeatures(old, next values, unprivileged bool) error {
	if !unprivileged {
		return forbidden("changing feature flags for privileged container is only allowed for root@pam")
	}
	nestingChanged := old["nesting"] != next["nesting"]
	delete(old, "nesting")
	delete(next, "nesting")
	switch {
	case !maps.Equal(old, next):
		return forbidden("changing feature flags (except nesting) is only allowed for root@pam")
	case nestingChanged:
		return c.requireOnGuest("VM.Allocate")
	}
	return nil
}

func (c *call) requireMount(d drive) error {
	switch _, isNew := d.newSize(); {
	case strings.HasPrefix(d.file(), "/dev/"):
		return forbidden("mount point type device is only allowed for root@pam")
	case strings.HasPrefix(d.file(), "/"):
		return forbidden("mount point type bind is only allowed for root@pam")
	case isNew:
		return c.requireSpace(d.storage())
	}
	return c.requireVolume(d.file(), c.vmid())
}
