import { addTaxes, applyDiscounts } from "./prices";

class Cart {
  total = 0;
  constructor(count: number) {
    this.total = applyDiscounts(count) + addTaxes(count);
  }
}

function checkOut(): number {
  return new Cart(2e7).total + new Cart(1e7).total;
}

export const total: number = checkOut() + checkOut();
