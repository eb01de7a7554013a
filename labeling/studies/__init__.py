"""Accounts, studies, roles, patients, exams and the audit trail."""
