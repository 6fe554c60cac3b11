/** An embedding in a signed byte for each dimension: a quarter of the memory, and precise enough to rank by. */
export interface Vector {
  readonly values: Int8Array;
  readonly norm: number;
}

export function vectorOf(values: Int8Array): Vector {
  return { values, norm: Math.sqrt(dot(values, values)) };
}

export function quantize(embedding: readonly number[]): Vector {
  const scale = 127 / embedding.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);
  return vectorOf(new Int8Array(embedding.map((value) => Math.round(value * scale))));
}

/** The cosine of two vectors of one length. */
export function similarity(a: Vector, b: Vector): number {
  return dot(a.values, b.values) / (a.norm * b.norm);
}

function dot(a: Int8Array, b: Int8Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}
