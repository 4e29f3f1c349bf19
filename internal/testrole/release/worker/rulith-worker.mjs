import { pathToFileURL } from 'node:url';
import { run } from '../lib/role.mjs';

// Node resolves links in import.meta.url but not in argv, so this usual test
// for "am I the main module" fails through a link, as the real Worker's does.
if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  await run({ role: 'worker', ready: 'up', credentials: ['RULITH_CONNECTION', 'RULITH_CONNECTION_KEY'] });
}
