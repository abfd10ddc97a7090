// What a proxy under test takes from the environment of the test.
export const inherited = { GORACE: process.env.GORACE ?? "", INTERLOCK_STATE: process.env.INTERLOCK_STATE ?? "" };
