package localsock

import "strings"

// PipeSecurity opens a Windows pipe to one account only, and not to its
// low-integrity processes, which is what a model's commands are.
func PipeSecurity(accountSID string) string {
	return "O:" + accountSID + "D:P(A;;GA;;;" + accountSID + ")S:(ML;;NWNRNX;;;ME)"
}

// IsLow says whether a security descriptor's label is below medium integrity.
func IsLow(sddl string) bool {
	_, label, labelled := strings.Cut(sddl, "(ML;")
	label, _, _ = strings.Cut(label, ")")
	switch label[strings.LastIndexByte(label, ';')+1:] {
	case "ME", "MP", "HI", "SI":
		return false
	}
	return labelled
}
