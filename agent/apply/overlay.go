package apply

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
	"github.com/nodeward/nodeward/agent/state"
)

// Other people's edits are kept as a file's content before and after, and laid
// over the plan key by key, as a three-way merge.

// adopted returns the planned content with the adopted edit laid over it. A key
// for which the plan has changed its mind since goes with the plan.
func adopted(file resource.File, edit *state.Edit) []byte {
	return replay(file.Format, file.Content, edit, func(key format.Key, base, before format.Tree) bool {
		return reflect.DeepEqual(key.Get(base), key.Get(before))
	})
}

// withAdded lays add-ons' keys over base, as far as they are theirs to set.
func withAdded(file resource.File, base []byte, edit *state.Edit) []byte {
	return replay(file.Format, base, edit, func(key format.Key, base, _ format.Tree) bool {
		return isForeign(file, key, base)
	})
}

func isForeign(file resource.File, key format.Key, ours format.Tree) bool {
	return key.Get(ours) == nil || key.Under(file.Yields...)
}

// replay makes, on base, those of the edit's changes that keep allows. Where
// the result means the same as one of the inputs it is that input, with its
// layout and comments.
func replay(syntax format.Format, base []byte, edit *state.Edit, keep func(key format.Key, base, before format.Tree) bool) []byte {
	if edit == nil || bytes.Equal(edit.Before, edit.After) {
		return base
	}
	var trees [4]format.Tree
	for i, content := range [][]byte{base, base, edit.Before, edit.After} {
		var err error
		if trees[i], err = syntax.Parse(content); err != nil {
			return base
		}
	}
	merged, original, before, after := trees[0], trees[1], trees[2], trees[3]
	for _, key := range format.Changed(before, after) {
		if keep(key, original, before) {
			key.Set(merged, key.Get(after))
		}
	}
	if len(format.Changed(merged, original)) == 0 {
		return base
	}
	if len(format.Changed(merged, after)) == 0 {
		return edit.After
	}
	content, err := syntax.Encode(merged)
	if err != nil {
		return base
	}
	return content
}

// adopt returns the adopted edit, extended by what turned wanted into found.
func adopt(file resource.File, earlier *state.Edit, wanted, found []byte) *state.Edit {
	all := func(format.Key, format.Tree, format.Tree) bool { return true }
	after := replay(file.Format, adopted(file, earlier), &state.Edit{Before: wanted, After: found}, all)
	return newEdit(file.Content, after)
}

// learnAdded returns the add-ons' keys in found, a shared file's content. A
// file that has lost most of our keys was not edited but replaced, as by a
// package's default: nothing is learnt from it, and nothing forgotten.
func learnAdded(file resource.File, base, found []byte, known *state.Edit) *state.Edit {
	ours, err := file.Format.Parse(base)
	if err != nil {
		return known
	}
	theirs, err := file.Format.Parse(found)
	if err != nil {
		return known
	}
	keys := format.Changed(nil, ours)
	lost := slices.DeleteFunc(slices.Clone(keys), func(key format.Key) bool { return key.Get(theirs) != nil })
	if 2*len(lost) > len(keys) {
		return known
	}
	return newEdit(base, withAdded(file, base, &state.Edit{Before: base, After: found}))
}

func newEdit(before, after []byte) *state.Edit {
	if bytes.Equal(before, after) {
		return nil
	}
	return &state.Edit{Before: before, After: after}
}

// changedKeys names the keys at which two contents of a file differ.
func changedKeys(syntax format.Format, a, b []byte) []string {
	treeA, _ := syntax.Parse(a)
	treeB, _ := syntax.Parse(b)
	var names []string
	for _, key := range format.Changed(treeA, treeB) {
		if name := key.String(); name != "" {
			names = append(names, name)
		}
	}
	return names
}
