import { run } from '../lib/role.mjs';

const { RULITH_SERVE_PORT: port, RULITH_SERVE_KEY: key } = process.env;
console.log(`agent serve port ${port} key ${key}`);

await run({ role: 'agent', ready: 'start', credentials: ['RULITH_TOKEN'] });
