package validate_test

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/validate"
)

const samples = "../../test/testdata/cozystack"

func TestMain(m *testing.M) { planetest.Main(m) }

var policyPreamble = regexp.MustCompile(`^Validation failed for [^:]*: `)

type warningList []string

func (w *warningList) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, policyPreamble.ReplaceAllString(text, ""))
}

// askServer applies a document as a dry run.
func askServer(t *testing.T, env *planetest.Env, d document.Document) (warningList, error) {
	t.Helper()
	var warnings warningList
	config := rest.CopyConfig(env.Config)
	config.WarningHandlerWithContext = &warnings
	c, err := client.New(config, client.Options{Mapper: env.Client.RESTMapper()})
	require.NoError(t, err)

	object := d.Object.DeepCopy()
	object.SetNamespace(cmp.Or(object.GetNamespace(), "default"))
	manifest, err := object.MarshalJSON()
	require.NoError(t, err)
	err = c.Patch(t.Context(), object, client.RawPatch(types.ApplyPatchType, manifest),
		client.FieldOwner("test"), client.FieldValidation(metav1.FieldValidationStrict), client.DryRunAll)
	return warnings, err
}

func TestServerAgreesOnTheSamples(t *testing.T) {
	env := planetest.Shared(t)
	require.NoError(t, env.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant-acme"}}))
	documents, err := document.Read([]string{samples, filepath.Join(samples, "refused")}, nil)
	require.NoError(t, err)
	results, err := validate.Check(t.Context(), documents, "")
	require.NoError(t, err)

	accepted, warned := 0, 0
	for _, result := range results {
		where := result.Document.Describe("")
		warnings, err := askServer(t, env, result.Document)
		require.Equal(t, len(result.Errors) == 0, err == nil, "%s: offline %v, server %v", where, result.Errors, err)
		if err != nil {
			assert.ElementsMatch(t, validate.Refusal(err), result.Errors, where)
		}
		if err == nil {
			assert.ElementsMatch(t, warnings, result.Warnings, where)
			accepted, warned = accepted+1, warned+len(warnings)
		}
	}
	assert.GreaterOrEqual(t, accepted, 6)
	assert.Less(t, accepted, len(results))
	assert.Positive(t, warned)
}

func TestServerAgreesOnTheCases(t *testing.T) {
	env := planetest.Shared(t)
	for _, tc := range cases {
		_, err := askServer(t, env, check(t, tc.text, "")[0].Document)
		assert.Equal(t, tc.want == "", err == nil, "%s: the server says %v", tc.name, err)
	}
}
