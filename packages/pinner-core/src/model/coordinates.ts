/**
 * Which package a reference means, as the parts of a package URL (https://github.com/package-url/purl-spec). The
 * remaining part, the version, is the reference's `Pin`: its digest if it has one, and otherwise its value.
 */
export interface Coordinates {
  /** The specification has no type for `helm`, `terraform` and `mise`. */
  readonly type: 'oci' | 'github' | 'npm' | 'pypi' | 'generic' | 'helm' | 'terraform' | 'mise';
  readonly namespace?: string;
  readonly name: string;
  /** No value holds a secret. */
  readonly qualifiers?: {
    /** The registry or chart repository. For `oci`, the whole `host/path`. */
    readonly repository_url?: string;
    /** The git repository, as `host/path`. */
    readonly vcs_url?: string;
    /** The last part of a Terraform module's address, such as `aws`. */
    readonly target_system?: string;
  };
  /** A folder or file inside the package. */
  readonly subpath?: string;
}

/** PyPI ignores case, and treats any run of `-`, `_` and `.` as one `-`. */
export const normalizePypiName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');
