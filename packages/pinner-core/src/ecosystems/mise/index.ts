import type { Ecosystem } from '../../model/ecosystem';

export const mise: Ecosystem = {
  name: 'mise',
  enabledByDefault: true,
  patterns: [
    '.tool-versions',
    ...['mise', '.mise', '.rtx', 'mise/config', '.mise/config'].flatMap((stem) => [`${stem}.toml`, `${stem}.*.toml`]),
    'mise/conf.d/*.toml',
    '.mise/conf.d/*.toml',
  ],
  tools: ['mise'],
  checksums: {
    isRequired: (config) => config.mise.platforms.length > 0,
    read: async (lock) => (await import('./checksums')).readChecksums(lock),
  },
  load: async () => (await import('./reader')).reader,
};
