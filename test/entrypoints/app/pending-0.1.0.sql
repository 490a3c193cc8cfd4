-- Dumped from a database of version 0.1.0, whose replica was killed during a run.
CREATE SCHEMA IF NOT EXISTS squad_tower;
CREATE SEQUENCE squad_tower.revision_v1;
CREATE TABLE squad_tower.pending_v1 (
    key text NOT NULL,
    repo jsonb NOT NULL,
    installation bigint NOT NULL,
    thorough boolean NOT NULL,
    thorough_again boolean DEFAULT false NOT NULL,
    follow_up boolean NOT NULL,
    turn integer NOT NULL,
    setbacks integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    revision bigint DEFAULT nextval('squad_tower.revision_v1'::regclass) NOT NULL,
    started bigint,
    sent boolean DEFAULT false NOT NULL
);
INSERT INTO squad_tower.pending_v1 VALUES ('acme/delayed', '{"repo": "delayed", "owner": "acme"}', 1, true, false, false, 31296978, 4, now() + interval '1 hour', 3, NULL, false);
INSERT INTO squad_tower.pending_v1 VALUES ('acme/running', '{"repo": "running", "owner": "acme"}', 1, true, false, false, 31293379, 0, now(), 2, 2, true);
INSERT INTO squad_tower.pending_v1 VALUES ('acme/waiting', '{"repo": "Waiting", "owner": "acme"}', 2, false, false, true, 31293378, 0, now(), 4, NULL, true);
ALTER TABLE ONLY squad_tower.pending_v1
    ADD CONSTRAINT pending_v1_pkey PRIMARY KEY (key);
CREATE INDEX pending_v1_turn ON squad_tower.pending_v1 USING btree (installation, follow_up, turn);
CREATE INDEX pending_v1_unsent ON squad_tower.pending_v1 USING btree (due_at) WHERE (NOT sent);
