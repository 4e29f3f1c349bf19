package fence

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatCrosses(t *testing.T) {
	for _, c := range []struct {
		entries                string
		command, role, listing bool
	}{
		{"Path=/bin SystemRoot=C: LC_ALL=C https_proxy=http://u:pw@proxy:1", true, true, true},
		{"TOKENIZER=1 MYTOKEN=1 KEY=1 MY_AWS_X=1 U=https://u@h:1/a:b@c npm_config_proxy=http://u:pw@h", true, true, false},
		{"token=1 A_API_KEY=1 APIKEY=1 A_PRIVATE_KEY=1 DATABASE_URL=1 A_DB_URL=1 A_DSN=1", false, false, false},
		{"xSecretx=1 PGPASSWORD=1 xPASSWDx=1 aws_x=1 AZURE_X=1 GOOGLE_X=1 ANTHROPIC_X=1 OPENAI_X=1 LC_TOKEN=1", false, false, false},
		{"U=redis://:pw@h U=redis://:ab/cd@h U=jdbc:pg://u:p%#@a,b/d RULITH_URL=1 rulith_model=1 broken", false, false, false},
		{"NODE_OPTIONS=1 node_path=1 LD_PRELOAD=1 DYLD_INSERT_LIBRARIES=1 NODE_CHANNEL_FD=3", true, false, false},
		{"Gh_Token=1", false, false, true},
	} {
		for entry := range strings.FieldsSeq(c.entries) {
			env := []string{entry}
			check := func(name string, got []string, want bool) {
				if got == nil || slices.Equal(got, env) != want {
					t.Errorf("%s(%s) = %#v", name, entry, got)
				}
			}
			check("Default", Default(env), c.command)
			check("Inherited", Inherited(env), c.role)
			check("Pass", Pass(env, []string{"gh_token", "RULITH_URL"}), c.listing)
		}
	}
}

func TestOwnKeysAreSecret(t *testing.T) {
	for name, want := range map[string]bool{"RULITH_TOKEN": true, "RULITH_MODEL_KEY": true, "rulith_connection_key": true, "RULITH_MODEL": false} {
		if IsSecret(name, "x") != want {
			t.Errorf("IsSecret(%s) is not %v", name, want)
		}
	}
}
