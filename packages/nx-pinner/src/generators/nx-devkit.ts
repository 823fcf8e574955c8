// The functions of @nx/devkit that the generators call, taken from the user's own `nx`.
//
// A release of @nx/devkit works with at most three major versions of nx, and a package manager installs the newest one
// whatever nx is there. @nx/devkit only re-exports these functions from the module below, which every supported nx has.
// That path is not public, so e2e/install.test.js runs the generators under the oldest and the newest supported nx.
export { createProjectGraphAsync, logger, readNxJson, updateNxJson, writeJson } from 'nx/src/devkit-exports';
