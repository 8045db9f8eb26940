type Work = (count: number) => number;

export function applyDiscounts(count: number): number {
  let sum = 1;
  for (let i = 0; i < count; i++) sum = (sum * 33 + (sum >> 3)) | 0;
  return sum;
}

export const addTaxes: Work = (count) => {
  let sum = 2;
  for (let i = 0; i < count; i++) sum = (sum * 31 + (sum >> 5)) | 0;
  return sum;
};
