export const CONFIGURATION_FILES = ['*.tf', '*.tofu', '*.tf.json', '*.tofu.json'];

export const NATIVE_LOCK = '.terraform.lock.hcl';

/** Terraform passes over a file whose name starts with a dot. */
export const CONFIGURATION_PATH = /(?:^|\/)[^./][^/]*\.(?:tf|tofu)(?:\.json)?$/;

export const isConfigurationFile = (path: string): boolean => CONFIGURATION_PATH.test(path);

export const isOverride = (path: string): boolean => /(^|[/_])override\.(tf|tofu)(\.json)?$/.test(path);

export const isTofu = (path: string): boolean => /\.tofu(\.json)?$/.test(path);

/** The file that OpenTofu reads in place of this one, if it exists. */
export const tofuTwin = (path: string): string => path.replace(/\.tf(?=(\.json)?$)/, '.tofu');
