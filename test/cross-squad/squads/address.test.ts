import { expect, it } from 'vitest';
import { typedAddress } from '../../../src/cross-squad/squads/address.js';

it('asks for the scheme of HOST:PORT, and still reads HOST:PATH as git does', () => {
  expect(() => typedAddress('squad.example:3901', '.', {})).toThrow('write http://squad.example:3901');
  expect(typedAddress('squad.example:repos/3901', '.', {})).toMatchObject({ url: 'squad.example:repos/3901' });
});
