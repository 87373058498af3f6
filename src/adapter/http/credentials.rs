//! Bearer and basic authentication.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, HeaderMap, HeaderValue, WWW_AUTHENTICATE};
use subtle::ConstantTimeEq;

use super::Answer;
use crate::adapter::Settings;
use crate::error::Result;

const BEARER: &str = "Bearer";
const BASIC: &str = "Basic";

pub(super) struct Credentials {
    scheme: &'static str,
    token: String,
    password: Option<String>,
}

impl Credentials {
    pub fn read(settings: &Settings<'_>) -> Result<Option<Self>> {
        let wrong = |key, message: &str| Err(settings.mistake(key, message));
        match (settings.secret("bearer")?, settings.text("user")?, settings.secret("password")?) {
            (None, None, None) => Ok(None),
            (Some(bearer), None, None) => {
                // One that was read from a file often ends with a line break.
                let token = bearer.expose().trim().to_owned();
                if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                    return wrong("bearer", "`bearer` must be one word of ASCII characters");
                }
                Ok(Some(Self { scheme: BEARER, token, password: None }))
            }
            (Some(_), ..) => wrong("bearer", "give `bearer`, or `user` and `password`, not both"),
            (None, Some(_), None) => wrong("user", "`user` needs a `password`"),
            (None, None, Some(_)) => wrong("password", "`password` needs a `user`"),
            (None, Some(user), Some(_)) if user.contains(':') => {
                wrong("user", "basic authentication allows no `:` in `user`")
            }
            (None, Some(user), Some(password)) => {
                let password = password.expose().to_owned();
                let token = STANDARD.encode(format!("{user}:{password}"));
                Ok(Some(Self { scheme: BASIC, token, password: Some(password) }))
            }
        }
    }

    /// Some servers take a key as the user, with no password. A location must not.
    pub fn has_empty_password(&self) -> bool {
        self.password.as_deref() == Some("")
    }

    /// The value of `Authorization`.
    pub fn header(&self) -> String {
        format!("{} {}", self.scheme, self.token)
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        [self.token.as_str()].into_iter().chain(self.password.as_deref())
    }

    pub fn check(&self, headers: &HeaderMap) -> Result<(), Answer> {
        let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let is_right = given.and_then(|it| it.split_once(' ')).is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case(self.scheme)
                && token.trim().as_bytes().ct_eq(self.token.as_bytes()).into()
        });
        if is_right {
            return Ok(());
        }
        let (wanted, challenge) = match self.scheme {
            BEARER => ("a bearer token", r#"Bearer realm="xsluice""#),
            _ => ("a user and a password", r#"Basic realm="xsluice", charset="UTF-8""#),
        };
        let fault = if given.is_some() { "wrong credentials" } else { "no credentials" };
        Err(Answer::text(
            StatusCode::UNAUTHORIZED,
            format!("{fault}: this location needs {wanted}"),
        )
        .with(WWW_AUTHENTICATE, HeaderValue::from_static(challenge)))
    }
}
