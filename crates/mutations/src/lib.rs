//! Seeded damage to valid text and JSON, for fuzzing the parsers. `FUZZ_ROUNDS` sets how many of each are made.

use fastrand::Rng;
use serde_json::{Value, json};

const AWKWARD: [&str; 24] = [
    "",
    " ",
    "+",
    "-",
    "_",
    ",",
    ".",
    "/",
    "\\",
    "\"",
    "'",
    ";",
    "\n",
    "\0",
    "\u{1b}[2J",
    "…",
    "ß",
    "İ",
    "\u{301}",
    "\u{fffc}",
    "🎉",
    "0x",
    "-1",
    "99999999999999999999",
];

fn rounds() -> u64 {
    std::env::var("FUZZ_ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(1000)
}

fn damage_text(text: &str, rng: &mut Rng) -> String {
    let mut parts: Vec<String> = text.chars().map(String::from).collect();
    for _ in 0..rng.u8(1..4) {
        let start = rng.usize(..=parts.len());
        let end = rng.usize(start..=parts.len().min(start + 3));
        let new = match rng.u8(..4) {
            0 => rng.char(..).into(),
            1 => parts[start..].concat(),
            _ => AWKWARD[rng.usize(..AWKWARD.len())].into(),
        };
        parts.splice(start..end, [new]);
    }
    parts.concat()
}

fn extreme_number(rng: &mut Rng) -> Value {
    let whole =
        [0, 1, -1, 255, 65_536, i32::MAX.into(), i32::MIN.into(), u32::MAX.into(), i64::MAX, i64::MIN];
    let others = [json!(u64::MAX), json!(0.5), json!(1e308), json!(-1e308), json!(5e-324)];
    rng.choice(whole.map(Value::from).into_iter().chain(others).collect::<Vec<_>>()).unwrap_or_default()
}

fn damage_json(value: &mut Value, rng: &mut Rng) {
    let goes_deeper = rng.u8(..12) > 0;
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let key = fields.keys().nth(rng.usize(..fields.len())).cloned().unwrap_or_default();
            if goes_deeper { damage_json(&mut fields[&key], rng) } else { drop(fields.remove(&key)) }
        }
        Value::Array(items) if !items.is_empty() => {
            let at = rng.usize(..items.len());
            match (goes_deeper, rng.bool()) {
                (true, _) => damage_json(&mut items[at], rng),
                (false, true) => items.push(items[at].clone()),
                (false, false) => items.truncate(at),
            }
        }
        Value::String(text) if goes_deeper => *text = damage_text(text, rng),
        Value::Number(_) if goes_deeper => *value = extreme_number(rng),
        Value::Bool(flag) if goes_deeper => *flag = !*flag,
        other => {
            *other = rng
                .choice([json!(null), json!([]), json!({}), json!(""), json!(0), json!(true)])
                .unwrap_or_default()
        }
    }
}

pub fn of_text(sample: &str) -> impl Iterator<Item = String> {
    (0..rounds()).map(move |seed| damage_text(sample, &mut Rng::with_seed(seed)))
}

pub fn of_json(sample: Value) -> impl Iterator<Item = Value> {
    (0..rounds()).map(move |seed| {
        let (mut value, mut rng) = (sample.clone(), Rng::with_seed(seed));
        (0..rng.u8(1..5)).for_each(|_| damage_json(&mut value, &mut rng));
        value
    })
}
