"""From paths to converted files. Nothing here prints."""
