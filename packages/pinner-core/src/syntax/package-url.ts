import { PackageURL } from 'packageurl-js';
import type { Coordinates } from '../model/coordinates';

/** Undefined for a name that the package's own ecosystem would refuse. */
export function toPackageUrl(coordinates: Coordinates | undefined, version: string | undefined): string | undefined {
  if (!coordinates) return undefined;
  const { type, namespace, name, qualifiers = {}, subpath } = coordinates;
  const given = Object.entries(qualifiers).filter(([, value]) => value !== undefined);
  try {
    return new PackageURL(type, namespace, name, version, Object.fromEntries(given), subpath).toString();
  } catch {
    return undefined;
  }
}
