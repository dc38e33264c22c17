//! Reads the arena's messages, as Rust's standard library has no JSON.
//!
//! `value["key"]` and `value[0]` give a part, or null if there is none. `items`, `text`, `integer`,
//! `number` and `boolean` panic if the value is of another kind. `{:?}` prints a value.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::ops::Index;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Boolean(bool),
    Number(f64),
    Text(String),
    List(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl Json {
    pub fn parse(line: &str) -> Option<Json> {
        Reader(line).value()
    }

    pub fn is_null(&self) -> bool {
        *self == Json::Null
    }

    #[track_caller]
    pub fn items(&self) -> &[Json] {
        match self {
            Json::List(items) => items,
            other => panic!("{other:?} is not a list"),
        }
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        match self {
            Json::Text(text) => text,
            other => panic!("{other:?} is not text"),
        }
    }

    #[track_caller]
    pub fn number(&self) -> f64 {
        match self {
            Json::Number(number) => *number,
            other => panic!("{other:?} is not a number"),
        }
    }

    #[track_caller]
    pub fn integer(&self) -> i64 {
        self.number() as i64
    }

    #[track_caller]
    pub fn boolean(&self) -> bool {
        match self {
            Json::Boolean(truth) => *truth,
            other => panic!("{other:?} is not true or false"),
        }
    }
}

impl Index<&str> for Json {
    type Output = Json;

    fn index(&self, key: &str) -> &Json {
        match self {
            Json::Object(parts) => parts.get(key).unwrap_or(&Json::Null),
            _ => &Json::Null,
        }
    }
}

impl Index<usize> for Json {
    type Output = Json;

    fn index(&self, place: usize) -> &Json {
        match self {
            Json::List(items) => items.get(place).unwrap_or(&Json::Null),
            _ => &Json::Null,
        }
    }
}

/// Holds what is still to be read.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn value(&mut self) -> Option<Json> {
        if self.skip("{").is_some() {
            let pair = |reader: &mut Self| Some((reader.text()?, reader.skip(":")?.value()?));
            return Some(Json::Object(self.until("}", pair)?.into_iter().collect()));
        }
        if self.skip("[").is_some() {
            return self.until("]", Self::value).map(Json::List);
        }
        if self.0.starts_with('"') {
            return self.text().map(Json::Text);
        }
        let length = self.0.find(|next| ",]} \t\r\n".contains(next)).unwrap_or(self.0.len());
        match self.take(length)? {
            "null" => Some(Json::Null),
            "true" => Some(Json::Boolean(true)),
            "false" => Some(Json::Boolean(false)),
            number => number.parse().ok().map(Json::Number),
        }
    }

    fn until<T>(&mut self, closer: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.skip(closer).is_none() {
            if !items.is_empty() {
                self.skip(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn text(&mut self) -> Option<String> {
        self.skip("\"")?;
        let mut units = Vec::new(); // UTF-16, in which \u escapes are written
        loop {
            let plain = self.0.find(|next| next == '"' || next == '\\')?;
            units.extend(self.take(plain)?.encode_utf16());
            if self.take(1)? == "\"" {
                return String::from_utf16(&units).ok();
            }
            units.push(match self.take(1)? {
                "u" => u16::from_str_radix(self.take(4)?, 16).ok()?,
                letter => b"\"\\/\x08\x0c\n\r\t"["\"\\/bfnrt".find(letter)?].into(),
            });
        }
    }

    /// Moves past blanks, and then past `mark` if that comes next.
    fn skip(&mut self, mark: &str) -> Option<&mut Self> {
        self.0 = self.0.trim_start();
        self.0 = self.0.strip_prefix(mark)?;
        Some(self)
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let taken = self.0.get(..bytes)?;
        self.0 = &self.0[bytes..];
        Some(taken)
    }
}
