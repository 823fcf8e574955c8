import { nameOf } from '../../util/paths';

export const DOCKERFILES = ['Dockerfile', 'Containerfile', 'dockerfile', 'containerfile'].flatMap((name) => [
  `${name}*`,
  `*.${name}`,
  `*.${name}.*`,
]);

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
