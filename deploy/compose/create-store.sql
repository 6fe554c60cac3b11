-- Runs once, when the volume is empty. Toolkeep's role owns its database, and is no superuser.
\getenv password DATABASE_PASSWORD
create role toolkeep login password :'password';
create database toolkeep owner toolkeep;
revoke all on database toolkeep from public;
