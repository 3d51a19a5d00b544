//! Exact rational numbers, which are the reals of a formula.

use num_bigint::{BigInt, Sign};
use std::cmp::Ordering;

/// A fraction with a positive denominator. Only its common factors of two are taken out, which is quick.
#[derive(Clone, Debug)]
pub struct Ratio(BigInt, BigInt);

impl PartialEq for Ratio {
    fn eq(&self, other: &Ratio) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Ratio {
    fn partial_cmp(&self, other: &Ratio) -> Option<Ordering> {
        Some((&self.0 * &other.1).cmp(&(&other.0 * &self.1)))
    }
}

impl Ratio {
    fn new(above: BigInt, below: BigInt) -> Ratio {
        let Some(twos) = above.trailing_zeros().min(below.trailing_zeros()) else { return Ratio::whole(0) };
        let (above, below) = (above >> twos, below >> twos);
        if below.sign() == Sign::Minus { Ratio(-above, -below) } else { Ratio(above, below) }
    }

    pub fn whole(value: i128) -> Ratio {
        Ratio(value.into(), 1.into())
    }

    /// This times a power of two.
    fn shifted(&self, exponent: i64) -> Ratio {
        Ratio::new(&self.0 << exponent.max(0), &self.1 << (-exponent).max(0))
    }

    pub fn of(value: f64) -> Ratio {
        let (fraction, exponent) =
            (value.to_bits() & ((1 << 52) - 1), (value.to_bits() >> 52 & 0x7ff) as i64);
        let digits = i128::from(if exponent == 0 { fraction << 1 } else { fraction | 1 << 52 });
        Ratio::whole(if value < 0.0 { -digits } else { digits }).shifted(exponent - 1075)
    }

    pub fn plus(&self, other: &Ratio) -> Ratio {
        Ratio::new(&self.0 * &other.1 + &other.0 * &self.1, &self.1 * &other.1)
    }

    pub fn times(&self, other: &Ratio) -> Ratio {
        Ratio::new(&self.0 * &other.0, &self.1 * &other.1)
    }

    /// Zero if the other is, since SMT-LIB leaves that open.
    pub fn over(&self, other: &Ratio) -> Ratio {
        Ratio::new(&self.0 * &other.1, &self.1 * &other.0)
    }

    /// `None` if it is beyond an `i128`.
    pub fn floor(&self) -> Option<i128> {
        let above = if self.0.sign() == Sign::Minus { &self.0 - &self.1 + 1 } else { self.0.clone() };
        (above / &self.1).try_into().ok()
    }

    /// The digits and the exponent of the nearest real with 53 binary digits; the even one of two.
    fn nearest(&self) -> (i128, i64) {
        let size = Ratio(self.0.magnitude().clone().into(), self.1.clone());
        let guess = self.0.bits() as i64 - self.1.bits() as i64 - 53;
        let exponent = (guess + i64::from(size.shifted(-guess) >= Ratio::whole(1 << 53))).max(-1074);
        let raised = self.shifted(-exponent).plus(&Ratio::of(0.5));
        let digits = raised.floor().unwrap();
        (digits - i128::from(raised == Ratio::whole(digits) && digits % 2 != 0), exponent)
    }

    pub fn rounded(&self) -> Ratio {
        let (digits, exponent) = self.nearest();
        Ratio::whole(digits).shifted(exponent)
    }

    /// The `f64` that it is, if any.
    pub fn float(&self) -> Option<f64> {
        let (digits, exponent) = self.nearest();
        let value =
            digits as f64 * 2f64.powi(exponent as i32 / 2) * 2f64.powi(exponent as i32 - exponent as i32 / 2);
        (value.is_finite() && Ratio::of(value) == *self).then_some(value)
    }
}
