package v1alpha1

import "slices"

// JoinStepAnnotation on a ProxmoxMachine holds the furthest JoinStep that its LocalControlPlane has seen.
const JoinStepAnnotation = "moorage.dev/join-step"

// JoinStep is something that a worker does on its way into a cluster.
type JoinStep string

// The steps, in their usual order.
const (
	TalosCertificateIssued      JoinStep = "TalosCertificateIssued"
	KubeletCertificateRequested JoinStep = "KubeletCertificateRequested"
	KubeletCertificateApproved  JoinStep = "KubeletCertificateApproved"
	ServingCertificateApproved  JoinStep = "ServingCertificateApproved"
)

var (
	joinSteps     = []JoinStep{TalosCertificateIssued, KubeletCertificateRequested, KubeletCertificateApproved, ServingCertificateApproved}
	joinStepWords = map[JoinStep]string{
		TalosCertificateIssued:      "Talos certificate issued",
		KubeletCertificateRequested: "kubelet certificate requested",
		KubeletCertificateApproved:  "kubelet certificate approved",
		ServingCertificateApproved:  "kubelet serving certificate approved",
	}
)

// After reports whether s is further along than other.
func (s JoinStep) After(other JoinStep) bool {
	return slices.Index(joinSteps, s) > slices.Index(joinSteps, other)
}

// Note is the step as the end of a message, or nothing if none has been seen.
func (s JoinStep) Note() string {
	if words, ok := joinStepWords[s]; ok {
		return " (last step: " + words + ")"
	}
	return ""
}

// JoinStep returns the furthest step seen, if any.
func (o *ProxmoxMachine) JoinStep() JoinStep { return JoinStep(o.Annotations[JoinStepAnnotation]) }
