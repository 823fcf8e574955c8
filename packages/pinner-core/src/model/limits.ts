const MB = 1024 * 1024;

/** Bounds on untrusted input, each well above real use. docs/configuration.md lists them for users. */
export const LIMITS = {
  fileBytes: 64 * MB,
  nesting: 200,
  yamlAliases: 10_000,
  responseBytes: 256 * MB,
  moduleBytes: 128 * MB,
  archiveFiles: 100_000,
  nestedDepth: 20,
  nestedUses: 2000,
  pages: 1000,
  redirects: 5,
} as const;
