//! Revisions, scopes and regions in JSON, where each is a string as the contract spells it.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::{Anchor, Region, Rev, Scope};

macro_rules! spelled {
    ($($type:ident from $parse:expr;)*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let parse: fn(&str) -> Option<Self> = $parse;
                parse(&String::deserialize(deserializer)?)
                    .ok_or_else(|| D::Error::custom(concat!("this is no ", stringify!($type))))
            }
        }
    )*};
}

spelled! {
    Rev from Rev::parse;
    Anchor from |text| text.parse().ok();
    Scope from |text| text.parse().ok().map(|anchor: Anchor| anchor.scope);
    Region from |text| match text.parse() {
        Ok(Anchor { scope: Scope::Region(region), .. }) => Some(region),
        _ => None,
    };
}
