// Collects the licences of the bundled libraries into a file that ships with the bundle.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
/** A package that ships no licence file, and a package of the same repository that ships it. */
const LICENCE_ELSEWHERE = { '@sigstore/verify': '../bundle' };

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const home = join(folder, LICENCE_ELSEWHERE[name] ?? '.');
  const files = readdirSync(home).filter((file) => LICENCE_FILE.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, and has no licence file to ship with it`);
  const texts = files.sort().map((file) => readFileSync(join(home, file), 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

/** `bundle` is what rolldown's `build` returned. */
export function writeNotices(bundle, path) {
  const modules = bundle.output.flatMap(({ moduleIds = [] }) => moduleIds);
  const folders = new Set(modules.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []));
  const sections = ['The files in this folder include the libraries below.', ...[...folders].map(noticeOf).sort()];
  writeFileSync(path, `${sections.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}
