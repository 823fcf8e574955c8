export const PACKAGE_JSON = 'package.json';
export const PNPM_WORKSPACE = 'pnpm-workspace.yaml';
