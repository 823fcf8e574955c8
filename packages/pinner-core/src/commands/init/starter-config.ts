import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Ecosystem } from '../../model/ecosystem';

/** Where each way of installing pinner puts the schema. The last is nx-pinner from a git URL. */
const SCHEMA_PATHS = ['pinner-core/dist', 'nx-pinner/dist/core', 'nx-pinner/packages/nx-pinner/dist/core'].map(
  (folder) => `./node_modules/${folder}/schemas/pinner.config.schema.json`,
);

const findSchema = (root: string): string | undefined =>
  SCHEMA_PATHS.find((path) => existsSync(join(root, path))) ?? SCHEMA_PATHS[0];

interface Starter {
  /** The absolute path of the workspace. */
  readonly root: string;
  readonly all: boolean;
  readonly trustsExact: boolean;
}

/** The pinner.toml that `init` writes. Without `all` and `trustsExact`, only `helm.fill_digest_keys` is not a default. */
export const starterConfig = (ecosystems: readonly Ecosystem[], { root, all, trustsExact }: Starter): string => `\
#:schema ${findSchema(root)}

# Settings for pinner. Run \`pinner pin\` to pin, and \`pinner check\` in CI.

# Files and folders that are not read, as globs from this folder.
ignore = []
# Images and git repositories that this repository itself produces. They are allowed, and never looked up.
# own = ["registry.example.com/my-org/**"]

[ecosystems]
${ecosystems.map(({ name, enabledByDefault }) => `${name} = ${enabledByDefault || all}`).join('\n')}

[pinning]
# false: Node and Python ranges that a native lock holds are allowed, as a published library needs.
exact_ranges = true
# true: an unpinnable reference, or a Terraform root without .terraform.lock.hcl, fails the check.
strict = false
# true: an exact reference needs no matching lock entry, so that commits by Renovate or Dependabot pass the check.
trust_exact = ${trustsExact}
# true: Flux and Argo CD git sources are pinned to commits, so deploys stop following their branch.
git_sources = false
# true: the lock records the content of each module and chart, and what modules and actions pull in.
deep = false

# How \`pinner pin --update\` moves pins: not to a younger release, and with --next-wave one group of folders at a time.
# [update]
# min_age = "7d"
# waves = [["envs/dev/**"], ["envs/prod/**"]]

[helm]
# A digest key wins over the tag, so with one filled, a pipeline's \`--set image.tag=...\` would deploy the old image.
# pinner cannot see your pipelines. Set this to true if none of them sets a tag or passes values from elsewhere.
fill_digest_keys = false

# A reference that floats on purpose. \`# pinner:ignore reason\` on its line does the same.
# [[allow_floating]]
# name = "canary"
# path = ["envs/dev/**"]
# reason = "tracks the newest release on purpose"
# expires = 2030-01-01

# Where modules, providers, charts, images, actions and git sources may come from. An unset list checks nothing.
# [sources]
# modules = ["my-org/**", "./**", "../**"]

# Modules, charts and images that must carry a cosign signature and SLSA provenance by this key.
# [[attest]]
# sources = ["registry.example.com/**"]
# key = "keys/cosign.pub"
# ledger = "https://git.example.com/team/infra.git" # for modules of \`pinner publish\`
`;
