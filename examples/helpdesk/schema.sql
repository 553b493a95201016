--
-- PostgreSQL database dump
--

\restrict helpdesk

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: tickets; Type: TABLE; Schema: public; Owner: axon
--

CREATE TABLE public.tickets (
    id integer NOT NULL,
    sender text NOT NULL,
    body text NOT NULL,
    grade text NOT NULL,
    opened timestamp with time zone DEFAULT now() NOT NULL
);


ALTER TABLE public.tickets OWNER TO axon;

--
-- Name: tickets_id_seq; Type: SEQUENCE; Schema: public; Owner: axon
--

CREATE SEQUENCE public.tickets_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER TABLE public.tickets_id_seq OWNER TO axon;

--
-- Name: tickets_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: axon
--

ALTER SEQUENCE public.tickets_id_seq OWNED BY public.tickets.id;


--
-- Name: tickets id; Type: DEFAULT; Schema: public; Owner: axon
--

ALTER TABLE ONLY public.tickets ALTER COLUMN id SET DEFAULT nextval('public.tickets_id_seq'::regclass);


--
-- Name: tickets tickets_pkey; Type: CONSTRAINT; Schema: public; Owner: axon
--

ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (id);


--
-- Name: tickets_grade_idx; Type: INDEX; Schema: public; Owner: axon
--

CREATE INDEX tickets_grade_idx ON public.tickets USING btree (grade);


--
-- PostgreSQL database dump complete
--

\unrestrict helpdesk

