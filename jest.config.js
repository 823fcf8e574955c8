const shared = {
  testEnvironment: 'node',
  transform: { '\\.m?[jt]s$': ['@swc/jest', { jsc: { target: 'es2023' }, module: { type: 'commonjs' } }] },
  // These are published only as ES modules.
  transformIgnorePatterns: [
    '^(?!.*/node_modules/(modern-tar|get-east-asian-width|tinyexec|@noble|@exodus)/).*/(node_modules|dist)/',
  ],
  modulePathIgnorePatterns: ['<rootDir>/fixtures/', '<rootDir>/.tools/', '<rootDir>/.nx/'],
  setupFiles: ['<rootDir>/testing/tune-worker.mjs'],
  roots: ['<rootDir>/packages', '<rootDir>/e2e'],
};

module.exports = {
  globalSetup: '<rootDir>/testing/global-setup.mjs',
  testTimeout: 300_000,
  maxWorkers: '100%',
  // The tests start git thousands of times, and a large process forks slowly. This limit keeps the workers small.
  workerIdleMemoryLimit: '60MB',
  projects: [
    // Needs only Node and git.
    { ...shared, displayName: 'unit', testMatch: ['<rootDir>/packages/*/test/**/*.test.js'] },
    // Starts Nx, Turborepo and the real tools: see e2e/support/tools.js.
    { ...shared, displayName: 'real', testMatch: ['<rootDir>/e2e/**/*.test.js'] },
    // Needs Wine.
    ...(process.env.PINNER_WINE === '1'
      ? [{ ...shared, displayName: 'wine', testMatch: ['<rootDir>/e2e/*.wine.js'] }]
      : []),
    // Asks the public registries.
    ...(process.env.PINNER_NETWORK === '1'
      ? [{ ...shared, displayName: 'network', testMatch: ['<rootDir>/e2e/*.network.js'] }]
      : []),
  ],
};
