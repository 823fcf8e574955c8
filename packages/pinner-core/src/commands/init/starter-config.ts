import type { Ecosystem } from '../../model/ecosystem';

/** The pinner.toml that `init` writes. Only `helm.fill_digest_keys` differs from its default, unless `all` is set. */
export const starterConfig = (ecosystems: readonly Ecosystem[], all: boolean): string => `\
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
# true: Flux and Argo CD git sources are pinned to commits, so deploys stop following their branch.
git_sources = false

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

# OCI modules, charts and images that must carry a cosign signature and SLSA provenance by this key.
# [[attest]]
# sources = ["registry.example.com/**"]
# key = "keys/cosign.pub"
`;
