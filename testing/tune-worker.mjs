// A jest worker lives about as long as a run of the command, and gains as much from its V8 settings.
import { tuneForShortRuns } from '../packages/pinner-core/src/host/v8';

tuneForShortRuns();
