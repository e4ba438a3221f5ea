// Package sandbox confines a program to a few files and no privilege, whether root or an ordinary user starts it.
//
// It takes two processes: a parent starts a launcher with the attributes from Prepare, and the launcher calls Enter
// and then replaces itself with the program.
package sandbox

// Box is all that a program can see of this machine's files. It keeps the machine's network.
type Box struct {
	// Dir is the working directory, under the same absolute path inside as outside.
	Dir string
	// ReadOnly and Writable are the directories under Dir that the program sees.
	ReadOnly, Writable []string
	// Files maps absolute paths inside to files of this machine, which are read-only.
	Files map[string]string
	// Scratch is any other directory under Dir. The new root is assembled over it, unseen by other processes.
	Scratch string
	// UID is the user and group that the program runs as, and that is given its directories, if root starts it.
	// An ordinary user's program stays that user's.
	UID int
	// DieWithParent keeps the parent-death signal, which a change of user would clear.
	DieWithParent bool
}
