import type { PublishOptions } from '../../model/options';
import type { PublishReport } from '../../model/report';

/** The Nx plugin loads the API for every project graph, so the HTTP client and the ciphers load only when this runs. */
export const publish = async (options?: PublishOptions): Promise<PublishReport> => (await import('.')).publish(options);
