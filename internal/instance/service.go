package instance

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// serviceMeta has a prefix, so that a tenant cannot take a name that the platform uses in its namespace.
func (p *pass) serviceMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.instance.Namespace, Name: "instance-" + p.instance.Name}
}

// publish keeps the Service and its endpoints. It is headless, so no proxy ever dials an address that a tenant chose for its subnet.
func (p *pass) publish(ctx context.Context) error {
	service := &corev1.Service{ObjectMeta: p.serviceMeta()}
	var ports []discoveryv1.EndpointPort
	err := p.write(ctx, service, func() {
		service.Spec.ClusterIP, service.Spec.Ports = corev1.ClusterIPNone, nil
		for _, port := range p.instance.Spec.Ports {
			protocol := corev1.Protocol(port.Protocol)
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: port.Name, Port: port.Port, TargetPort: intstr.FromInt32(port.Port), Protocol: protocol})
			ports = append(ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &protocol})
		}
	})
	if err != nil {
		return err
	}
	p.instance.Status.Service = service.Name
	var endpoints []discoveryv1.Endpoint
	for _, guest := range p.instance.Status.Guests {
		if len(guest.Addresses) > 0 {
			endpoints = append(endpoints, discoveryv1.Endpoint{Addresses: guest.Addresses[:1], Hostname: &guest.Name, Conditions: discoveryv1.EndpointConditions{Ready: &guest.Ready}})
		}
	}
	slice := &discoveryv1.EndpointSlice{ObjectMeta: p.serviceMeta()}
	// A slice's family is fixed, and not known until there is an address.
	if endpoints == nil {
		return p.delete(ctx, slice)
	}
	return p.write(ctx, slice, func() {
		slice.Labels[discoveryv1.LabelServiceName], slice.Labels[discoveryv1.LabelManagedBy] = service.Name, v1alpha1.GroupVersion.Group
		slice.AddressType, slice.Endpoints, slice.Ports = discoveryv1.AddressTypeIPv4, endpoints, ports
		if strings.Contains(endpoints[0].Addresses[0], ":") {
			slice.AddressType = discoveryv1.AddressTypeIPv6
		}
	})
}

func (p *pass) unpublish(ctx context.Context) error {
	if err := p.delete(ctx, &discoveryv1.EndpointSlice{ObjectMeta: p.serviceMeta()}); err != nil {
		return err
	}
	return p.delete(ctx, &corev1.Service{ObjectMeta: p.serviceMeta()})
}

func (p *pass) owns(object client.Object) bool {
	return object.GetLabels()[v1alpha1.InstanceLabel] == p.instance.Name
}

// write makes or changes an object, and leaves alone a namesake that is someone else's.
func (p *pass) write(ctx context.Context, object client.Object, change func()) error {
	err := p.APIReader.Get(ctx, client.ObjectKeyFromObject(object), object)
	missing := apierrors.IsNotFound(err)
	switch {
	case missing:
		object.SetLabels(map[string]string{v1alpha1.InstanceLabel: p.instance.Name})
	case err != nil:
		return err
	case !p.owns(object):
		return condition.Blocked("NameTaken", "a Service or EndpointSlice named %s is not this instance's; give the instance another name", object.GetName()).Polled()
	}
	before := object.DeepCopyObject().(client.Object)
	change()
	switch err := controllerutil.SetControllerReference(p.instance, object, p.Client.Scheme()); {
	case err != nil:
		return err
	case missing:
		return p.Client.Create(ctx, object)
	case equality.Semantic.DeepEqual(before, object):
		return nil
	}
	return p.Client.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func (p *pass) delete(ctx context.Context, object client.Object) error {
	err := p.APIReader.Get(ctx, client.ObjectKeyFromObject(object), object)
	if err == nil && p.owns(object) {
		err = p.Client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
	}
	return client.IgnoreNotFound(err)
}
