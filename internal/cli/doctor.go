package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/doctor"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

type doctorOptions struct {
	login        login
	getenv       func(string) string
	site, output string
}

func newDoctorCommand(a *app) *cobra.Command {
	options := doctorOptions{getenv: os.Getenv}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the sites, and print the commands that fix what is wrong",
		Long: "Check the sites from the outside in, and print the commands that fix what is wrong. It changes nothing.\n" +
			"With --url, it checks a Proxmox cluster as `moorage setup` would find it, which needs no running Moorage.",
		Example: "  moorage doctor\n  moorage doctor --url pve1.example.net --token 'root@pam!setup' --ca-file pve-root-ca.pem",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), options) },
	}
	options.login.addFlags(cmd)
	cmd.Flags().StringVar(&options.site, "site", "", "check only the site of this `name`")
	addChoiceFlag(cmd, &options.output, "output", "o", "print the findings as data", "json", "yaml")
	return cmd
}

func (a *app) doctor(ctx context.Context, options doctorOptions) error {
	exam := doctor.Options{Site: options.site, Embedded: a.kubeconfig == ""}
	var sites v1alpha1.ProxmoxSiteList
	if c, err := a.connect(ctx); err != nil {
		exam.Unreachable = err
	} else {
		exam.API = c.Client
		exam.Kubeconfig, _ = a.kubeconfigPath(ctx) // It has just worked.
		_ = c.List(ctx, &sites)                    // The doctor reports a failure.
	}
	// Setup's variables count only until there is a site, whose own tokens tell more.
	if l := &options.login; len(l.endpoints) > 0 || l.tokenID != "" || len(sites.Items) == 0 && options.getenv(envURL) != "" {
		if err := l.complete(options.getenv, a.newPrompt(ctx, false)); err != nil {
			return err
		}
		token, err := proxmox.NewToken(l.tokenID, l.secret)
		if err != nil {
			return err
		}
		exam.Login = &doctor.Login{Endpoints: l.endpoints, Trust: site.Trust(l.tls), Token: token}
	}
	report, err := doctor.Run(ctx, exam)
	if err != nil {
		return err
	}
	if options.output != "" {
		err = printData(a.out, options.output, report)
	} else {
		err = report.Print(a.out)
	}
	failures, warnings := report.Count(doctor.Failure), report.Count(doctor.Warning)
	switch {
	case failures > 0:
		return cmp.Or(err, fmt.Errorf("failures: %d, warnings: %d; fix them from the top, since one may hide or cause others", failures, warnings))
	case len(report.Findings) == 0 && options.output == "":
		printLine(a.errOut, "No problems found.")
	}
	return err
}
