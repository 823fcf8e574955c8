import { PinnerError } from '../../model/error';
import type { Edit } from '../../model/text';
import { replace } from '../../syntax/edits';
import { placeAt } from '../../syntax/lines';
import { PEP440 } from '../../versioning/pep440';
import type { LinkState } from './link-state';
import { rangeOf, type Requirement } from './manifest';

/**
 * Replaces a line's hashes with those of the new release's files, in the same layout, so that a new version never keeps
 * old hashes. A line with a range keeps its hashes, because they selected the release.
 */
export function rewriteHashes({ layout, hashes }: LinkState, requirement: Requirement, version: string): Edit[] {
  const { name, path, hashes: old = [] } = requirement;
  const [file, first, last] = [layout.view.read(path), old[0], old.at(-1)];
  if (!file || !first || !last) return [];
  const fresh = hashes.get(requirement) ?? [];
  if (fresh.length === 0) {
    const message = `the line has hashes, and no index gave those of ${version}`;
    const hint = 'resolve it from the package index, or compile the file again with the tool that wrote it';
    throw new PinnerError({ code: 'resolve', ecosystem: 'python', name, message, hint, ...placeAt(file, first.start) });
  }
  if (PEP440.exact(rangeOf(requirement)) === undefined) return [];
  const flag = file.text.slice(first.start, first.start + '--hash='.length);
  const lead = file.text.slice(requirement.span.start, first.start);
  const gap = lead.slice(lead.trimEnd().replace(/\\$/, '').trimEnd().length);
  return [replace(path, { start: first.start, end: last.end }, fresh.map((hash) => flag + hash).join(gap))];
}
