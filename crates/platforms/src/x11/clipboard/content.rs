//! What a clipboard offers, in each of its formats.

use x11rb::protocol::xproto::Atom;

use crate::x11::server::Atoms;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content(pub Vec<Format>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    /// What a requestor asks for.
    pub target: Atom,
    /// The type of the answer.
    pub kind: Atom,
    /// The size of the answer's items: 8, 16 or 32.
    pub bits: u8,
    pub data: Vec<u8>,
}

impl Content {
    pub fn text(atoms: &Atoms, text: &str) -> Self {
        let format = |target: Atom| Format {
            target,
            kind: target,
            bits: 8,
            data: text.into(),
        };
        Self([atoms.UTF8_STRING, atoms.TEXT_PLAIN].map(format).into())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let record = |format: &Format| {
            let header = [
                format.target,
                format.kind,
                format.bits.into(),
                format.data.len() as u32,
            ]
            .map(u32::to_le_bytes);
            [header.as_flattened(), &format.data].concat()
        };
        self.0.iter().flat_map(record).collect()
    }

    /// Any X client can write the bytes, so what does not parse is left out.
    pub fn from_bytes(mut bytes: &[u8]) -> Self {
        let next = || {
            let (header, rest) = bytes.split_first_chunk::<16>()?;
            let [target, kind, bits, length] =
                std::array::from_fn(|index| u32::from_le_bytes(header.as_chunks().0[index]));
            let (data, rest) = rest.split_at_checked(length as usize)?;
            bytes = rest;
            let is_whole = matches!(bits, 8 | 16 | 32) && length % (bits / 8) == 0;
            is_whole.then(|| Format {
                target,
                kind,
                bits: bits as u8,
                data: data.to_vec(),
            })
        };
        Self(std::iter::from_fn(next).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_survives_being_stored_and_damage_loses_only_the_rest() {
        let content = Content(vec![
            Format {
                target: 1,
                kind: 2,
                bits: 8,
                data: b"text".to_vec(),
            },
            Format {
                target: 3,
                kind: 4,
                bits: 32,
                data: vec![9; 8],
            },
        ]);
        let bytes = content.to_bytes();
        assert_eq!(Content::from_bytes(&bytes), content);
        assert_eq!(
            Content::from_bytes(&bytes[..bytes.len() - 1]).0,
            content.0[..1]
        );
    }
}
