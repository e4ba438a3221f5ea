package v1alpha1

// HandedOverAnnotation marks a ProxmoxSite that another management plane has taken over. This one no longer calls it.
const HandedOverAnnotation = "moorage.dev/handed-over"

// HandedOver reports whether another management plane has taken the site over.
func (o *ProxmoxSite) HandedOver() bool {
	_, marked := o.Annotations[HandedOverAnnotation]
	return marked
}
