package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/boolvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"moorage.dev/moorage/internal/state"
)

// settings say how to reach the management API. All but state_dir are named as in Cozystack's provider.
type settings struct {
	StateDir      types.String  `tfsdk:"state_dir"`
	ConfigPath    types.String  `tfsdk:"config_path"`
	ConfigContext types.String  `tfsdk:"config_context"`
	Host          types.String  `tfsdk:"host"`
	Token         types.String  `tfsdk:"token"`
	CA            types.String  `tfsdk:"cluster_ca_certificate"`
	Certificate   types.String  `tfsdk:"client_certificate"`
	Key           types.String  `tfsdk:"client_key"`
	Insecure      types.Bool    `tfsdk:"insecure"`
	InCluster     types.Bool    `tfsdk:"in_cluster"`
	Exec          *execSettings `tfsdk:"exec"`
}

type execSettings struct {
	APIVersion string            `tfsdk:"api_version"`
	Command    string            `tfsdk:"command"`
	Args       []string          `tfsdk:"args"`
	Env        map[string]string `tfsdk:"env"`
}

func settingsSchema() schema.Schema {
	stateDir, configPath, host := path.MatchRoot("state_dir"), path.MatchRoot("config_path"), path.MatchRoot("host")
	return schema.Schema{Description: "Multi-tenant Kubernetes on Proxmox VE.", Attributes: map[string]schema.Attribute{
		"state_dir": schema.StringAttribute{
			Optional: true, Description: "The state directory of `moorage up`, whose kubeconfig is used. `$MOORAGE_STATE`.",
			Validators: []validator.String{stringvalidator.ConflictsWith(configPath)},
		},
		"config_path":            schema.StringAttribute{Optional: true, Description: "A kubeconfig file. `$KUBE_CONFIG_PATH`, `$KUBECONFIG`."},
		"config_context":         schema.StringAttribute{Optional: true, Description: "The kubeconfig's context, if not its current one. `$KUBE_CTX`."},
		"host":                   schema.StringAttribute{Optional: true, Description: "The API server's URL. `$KUBE_HOST`."},
		"token":                  schema.StringAttribute{Optional: true, Sensitive: true, Description: "A bearer token. `$KUBE_TOKEN`."},
		"cluster_ca_certificate": schema.StringAttribute{Optional: true, Description: "The API server's authority, as PEM. `$KUBE_CLUSTER_CA_CERT_DATA`."},
		"client_certificate":     schema.StringAttribute{Optional: true, Description: "A client certificate, as PEM."},
		"client_key":             schema.StringAttribute{Optional: true, Sensitive: true, Description: "Its key, as PEM."},
		"insecure":               schema.BoolAttribute{Optional: true, Description: "Trust any certificate. `$KUBE_INSECURE`."},
		"in_cluster": schema.BoolAttribute{
			Optional: true, Description: "Use the service account of the pod that this runs in.",
			Validators: []validator.Bool{boolvalidator.ConflictsWith(stateDir, configPath, host)},
		},
		"exec": schema.SingleNestedAttribute{Optional: true, Description: "A credential plugin.", Attributes: map[string]schema.Attribute{
			"api_version": schema.StringAttribute{Required: true, Description: "Such as `client.authentication.k8s.io/v1`."},
			"command":     schema.StringAttribute{Required: true, Description: "The program."},
			"args":        schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: "Its arguments."},
			"env":         schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, Description: "Variables to add to its environment."},
		}},
	}}
}

func (s settings) restConfig(getenv func(string) string) (*rest.Config, error) {
	if s.InCluster.ValueBool() {
		return rest.InClusterConfig()
	}
	overrides := s.overrides(getenv)
	rules := &clientcmd.ClientConfigLoadingRules{}
	if err := s.chooseFiles(rules, overrides.ClusterInfo.Server != "", getenv); err != nil {
		return nil, err
	}
	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w; run `moorage up`, or set config_path or state_dir", err)
	}
	// Not client-go's usual loader, which falls back to a pod's own credentials.
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", overrides, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the provider's settings: %w", err)
	}
	// Credentials that are given replace the file's. Sent beside them, the file's certificate would win.
	if user := overrides.AuthInfo; user.Token != "" || user.Exec != nil || len(user.ClientCertificateData) > 0 {
		config = rest.AnonymousClientConfig(config)
		config.BearerToken, config.ExecProvider, config.CertData, config.KeyData = user.Token, user.Exec, user.ClientCertificateData, user.ClientKeyData
	}
	return config, nil
}

func (s settings) overrides(getenv func(string) string) *clientcmd.ConfigOverrides {
	o := &clientcmd.ConfigOverrides{CurrentContext: cmp.Or(s.ConfigContext.ValueString(), getenv("KUBE_CTX"))}
	o.ClusterInfo.Server = cmp.Or(s.Host.ValueString(), getenv("KUBE_HOST"))
	o.ClusterInfo.CertificateAuthorityData = []byte(cmp.Or(s.CA.ValueString(), getenv("KUBE_CLUSTER_CA_CERT_DATA")))
	o.ClusterInfo.InsecureSkipTLSVerify = s.Insecure.ValueBool() || s.Insecure.IsNull() && slices.Contains([]string{"1", "true"}, getenv("KUBE_INSECURE"))
	o.AuthInfo.Token = cmp.Or(s.Token.ValueString(), getenv("KUBE_TOKEN"))
	o.AuthInfo.ClientCertificateData, o.AuthInfo.ClientKeyData = []byte(s.Certificate.ValueString()), []byte(s.Key.ValueString())
	if s.Exec != nil {
		exec := &clientcmdapi.ExecConfig{APIVersion: s.Exec.APIVersion, Command: s.Exec.Command, Args: s.Exec.Args, InteractiveMode: clientcmdapi.NeverExecInteractiveMode}
		for _, name := range slices.Sorted(maps.Keys(s.Exec.Env)) {
			exec.Env = append(exec.Env, clientcmdapi.ExecEnvVar{Name: name, Value: s.Exec.Env[name]})
		}
		o.AuthInfo.Exec = exec
	}
	return o
}

// chooseFiles reads no file by default beside a host, which must not be sent credentials that were meant for another.
func (s settings) chooseFiles(rules *clientcmd.ClientConfigLoadingRules, hasHost bool, getenv func(string) string) error {
	inState := func(dir string) string { return filepath.Join(dir, "kubeconfig") }
	switch {
	case s.ConfigPath.ValueString() != "":
		rules.ExplicitPath = s.ConfigPath.ValueString()
	case s.StateDir.ValueString() != "":
		rules.ExplicitPath = inState(s.StateDir.ValueString())
	case hasHost:
	case getenv("KUBE_CONFIG_PATH") != "":
		rules.ExplicitPath = getenv("KUBE_CONFIG_PATH")
	case getenv("MOORAGE_STATE") != "":
		rules.ExplicitPath = inState(getenv("MOORAGE_STATE"))
	case getenv("KUBECONFIG") != "":
		rules.Precedence = filepath.SplitList(getenv("KUBECONFIG"))
	default:
		dir, err := state.Default()
		if err != nil {
			return err
		}
		rules.ExplicitPath = inState(dir)
	}
	if below, ok := strings.CutPrefix(rules.ExplicitPath, "~/"); ok {
		home, err := os.UserHomeDir()
		rules.ExplicitPath = filepath.Join(home, below)
		return err
	}
	return nil
}
