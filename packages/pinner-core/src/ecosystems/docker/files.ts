import type { SourceFile } from '../../model/text';
import { nameOf } from '../../util/paths';

export const DOCKERFILES = ['Dockerfile', 'Containerfile', 'dockerfile', 'containerfile'].flatMap((name) => [
  `${name}*`,
  `*.${name}`,
  `*.${name}.*`,
]);

export const BAKE_FILES = ['*bake*.hcl', 'docker-bake*.json', 'bake.json', '*.bake.json'];

export const hasBakeName = (path: string): boolean => /bake[^/]*\.(hcl|json)$/.test(path);

export const isBakeFile = ({ path, text }: SourceFile): boolean => hasBakeName(path) && /\btarget\b/.test(text);

/** `Dockerfile.md` and `dockerfile_test.go` are not Dockerfiles. `Dockerfile.go` and `Dockerfile.py` are. */
const PROSE_OR_DATA =
  /\.(dockerignore|mdx?|rst|adoc|html?|json|ya?ml|snap|orig|rej|swp|svg|png|jpe?g|gif|pdf|gz|zip)$/i;
const CODE = /\.(py|pyc|go|rs|rb|[cm]?[jt]sx?|java|class|kt|scala|cs|php|lua|vim|el|sh|bats|bzl|nix|c|h|so|wasm)$/;

export function isDockerfile(path: string): boolean {
  const name = nameOf(path);
  if (!/^(Docker|Container|docker|container)file|\.(Docker|Container|docker|container)file(\.|$)/.test(name))
    return false;
  return !PROSE_OR_DATA.test(name) && (!CODE.test(name) || /^(Docker|Container)file\./.test(name));
}
