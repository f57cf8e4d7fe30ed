// Package ballast puts off garbage collection while a program starts. The AWS SDK
// allocates megabytes as it initialises, and collecting meanwhile is a third of a
// short run. That is before main could set a limit, but a package that imports
// nothing comes before all others.
package ballast

// weight counts toward the collector's next goal. It is never touched, so it
// takes no memory.
var weight = make([]byte, 16<<20) //nolint:unused // Being there is its use.

// Drop lets a program that stays have a small heap.
func Drop() { weight = nil }
