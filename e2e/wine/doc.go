// Package wine tests the built Windows program from install to uninstall, under
// Wine. The tests change the account's profile and registry, so they are only for
// a prefix that is thrown away, and need the build tag wine.
//
// Wine enforces no permission or label. The normal build must notice and refuse;
// all else is shown with a build that has the tag unenforced.
package wine
