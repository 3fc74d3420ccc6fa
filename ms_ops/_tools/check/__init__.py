"""Checks of op_host/ and op_kernel/ that need no device: against CANN's headers, and of the device rules."""
