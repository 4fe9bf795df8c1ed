//! Formats floating-point numbers as Java does.

use super::DecimalDigits;

/// Formats a double as Java 8's `Double.toString` does.
pub fn write_double(number: f64, out: &mut Vec<u8>) {
    if !write_shortest(number, number, 15, out) {
        write_exact(number, || DecimalDigits::of_double(number), out);
    }
}

/// Formats a float as Java 8's `Float.toString` does.
pub fn write_float(number: f32, out: &mut Vec<u8>) {
    if !write_shortest(number, number.into(), 6, out) {
        write_exact(number.into(), || DecimalDigits::of_float(number), out);
    }
}

/// Writes the number with `ryu`, a fast path for moderate numbers with few digits, where Java also
/// prints the shortest form. Returns `false` and writes nothing for other numbers.
fn write_shortest(number: impl ryu::Float, wide: f64, digits: usize, out: &mut Vec<u8>) -> bool {
    if !(1e-3..1e7).contains(&wide.abs()) {
        return false;
    }
    if wide == f64::from(wide as i32) {
        out.extend_from_slice(itoa::Buffer::new().format(wide as i32).as_bytes());
        out.extend_from_slice(b".0");
        return true;
    }
    let mut buffer = ryu::Buffer::new();
    let text = buffer.format_finite(number);
    let short = text.len() <= digits + 1;
    if short {
        out.extend_from_slice(text.as_bytes());
    }
    short
}

fn write_exact(number: f64, digits: impl FnOnce() -> DecimalDigits, out: &mut Vec<u8>) {
    if number.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    if number.is_sign_negative() {
        out.push(b'-');
    }
    if number.is_infinite() {
        return out.extend_from_slice(b"Infinity");
    }
    let found = digits();
    let (digits, point) = (found.digits(), found.point());
    let or_zero = |digits| if <[u8]>::is_empty(digits) { b"0".as_slice() } else { digits };
    match point {
        1..=7 => {
            let (whole, fraction) = digits.split_at(digits.len().min(point as usize));
            out.extend_from_slice(whole);
            out.resize(out.len() + point as usize - whole.len(), b'0');
            out.push(b'.');
            out.extend_from_slice(or_zero(fraction));
        }
        -2..=0 => {
            out.extend_from_slice(&b"0.00"[..(2 - point) as usize]);
            out.extend_from_slice(digits);
        }
        _ => {
            out.extend([digits[0], b'.']);
            out.extend_from_slice(or_zero(&digits[1..]));
            out.push(b'E');
            out.extend_from_slice(itoa::Buffer::new().format(point - 1).as_bytes());
        }
    }
}
